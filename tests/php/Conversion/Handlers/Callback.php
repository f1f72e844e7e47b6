<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use QueuetyTests\Support\Journal;

/** For a batch, a chain or a deadline. */
final class Callback {
	public function handle( mixed $about ): void {
		Journal::record( is_array( $about ) ? $about['scene'] : ( $about->name ?? $about->payload['scene'] ), 'callback' );
	}
}
