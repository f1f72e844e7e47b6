<?php

declare(strict_types=1);

namespace QueuetyExamples\ProductImport;

/** Reads the next few rows. Only one page is ever in the state, however long the feed is. */
final class ReadPage {
	private const PAGE_SIZE = 5;

	/**
	 * @param array{feed: string, offset: int} $state
	 * @return array{rows: list<array<string, string>>, offset: int, has_more: bool}
	 */
	public function handle( array $state ): array {
		$feed = new \SplFileObject( $state['feed'] );
		// Excel begins a CSV file with a byte-order mark.
		if ( "\u{feff}" !== $feed->fread( 3 ) ) {
			$feed->fseek( 0 );
		}
		$columns = $feed->fgetcsv( escape: '' );
		$feed->fseek( max( $state['offset'], $feed->ftell() ) );

		$rows = [];
		while ( count( $rows ) < self::PAGE_SIZE && $feed->ftell() < $feed->getSize() ) {
			$cells = $feed->fgetcsv( escape: '' );
			if ( [ null ] !== $cells ) {
				$rows[] = array_combine( $columns, $cells );
			}
		}

		return [ 'rows' => $rows, 'offset' => $feed->ftell(), 'has_more' => $feed->ftell() < $feed->getSize() ];
	}
}
