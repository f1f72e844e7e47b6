<?php

declare(strict_types=1);

namespace QueuetyExamples\ProductImport;

use Queuety\Contracts\ForEachHandler;

/** Creates or updates the product with a row's SKU, so running it twice does no harm. */
final class SaveProduct implements ForEachHandler {
	public function handle_item( array $state, mixed $item, int $index ): array {
		// A bad row stays bad, so it is reported and not thrown for another attempt.
		if ( ! is_numeric( $item['price'] ) ) {
			return [ 'skipped' => $item['sku'] ];
		}

		$product = wp_insert_post(
			[
				'ID'          => get_page_by_path( $item['sku'], OBJECT, [ POST_TYPE ] )?->ID ?? 0,
				'post_type'   => POST_TYPE,
				'post_status' => 'publish',
				'post_name'   => $item['sku'],
				'post_title'  => wp_slash( $item['name'] ),
				'meta_input'  => [ 'price' => $item['price'] ],
			],
			wp_error: true
		);

		return is_wp_error( $product ) ? throw new \RuntimeException( $product->get_error_message() ) : [ 'product' => $product ];
	}

	public function config(): array {
		return [ 'backoff' => [ 5, 30 ], 'timeout' => 30 ];
	}
}
