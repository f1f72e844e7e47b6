<?php

declare(strict_types=1);

namespace QueuetyBench\Steps;

use Queuety\Contracts\Job;

/** Adds to the tally from behind one of the built-in middleware, or none. */
final class GuardedJob implements Job {
	/** With arguments that let every job through. */
	public const MIDDLEWARE = [
		'Timeout'             => [ 60 ],
		'ThrottlesExceptions' => [],
		'UniqueJob'           => [],
		'WithoutOverlapping'  => [ 'bench' ],
		'RateLimited'         => [ 1_000_000, 1 ],
	];

	public function __construct( public int $count, public string $guard ) {}

	public function middleware(): array {
		return '' === $this->guard ? [] : [ new ( "Queuety\\Middleware\\$this->guard" )( ...self::MIDDLEWARE[ $this->guard ] ) ];
	}

	public function handle(): void {
		Tally::$counts[] = $this->count;
	}
}
