<?php

declare(strict_types=1);

namespace QueuetyExamples\ProductImport;

use Queuety\Contracts\ForEachReducer;

/** Adds a page's results to the running totals. */
final class CountProducts implements ForEachReducer {
	public function reduce( array $state, array $for_each ): array {
		$outputs = array_column( $for_each['results'], 'output' );

		return [
			'imported' => $state['imported'] + count( array_column( $outputs, 'product' ) ),
			'skipped'  => [ ...$state['skipped'], ...array_column( $outputs, 'skipped' ) ],
		];
	}
}
