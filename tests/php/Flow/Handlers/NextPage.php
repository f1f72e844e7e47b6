<?php

declare(strict_types=1);

namespace QueuetyTests\Flow\Handlers;

/** Moves the first of `pages` to `items`. */
final class NextPage {
	public function handle( array $state ): array {
		return [ 'items' => $state['pages'][0], 'pages' => array_slice( $state['pages'], 1 ), 'more' => count( $state['pages'] ) > 1 ];
	}
}
