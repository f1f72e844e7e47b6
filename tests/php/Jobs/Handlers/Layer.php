<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Closure;
use DomainException;
use Queuety\Contracts;
use QueuetyTests\Support\Journal;

/** Middleware that records its name around the job. The mode is `pass`, `skip` or `swallow`. */
final class Layer implements Contracts\Middleware {
	public function __construct( private readonly string $name, private readonly string $mode = 'pass' ) {}

	public function handle( object $job, Closure $next ): void {
		Journal::record( "$this->name>" );
		try {
			'skip' === $this->mode || $next( $job );
		} catch ( DomainException $error ) {
			'swallow' === $this->mode || throw $error;
		} finally {
			Journal::record( "<$this->name" );
		}
	}
}
