<?php

declare(strict_types=1);

namespace QueuetyTests\Handlers;

use DomainException;

/** Loads a different post each time, from the `posts` consecutive ids that start at `first_post`. */
final class LoadsPost extends Sampler {
	public function handle( array $state ): array {
		$loaded = $state['loaded'] ?? 0;
		$id     = $state['first_post'] + ( $state['n'] * 100 + $loaded ) % $state['posts'];
		get_post( $id ) ?? throw new DomainException( "There is no post $id." );
		return parent::handle( $state ) + [ 'loaded' => $loaded + 1 ];
	}
}
