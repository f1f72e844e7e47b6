<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs\Handlers;

use Queuety\Contracts;
use Queuety\Dispatchable;
use QueuetyTests\Support\Journal;

/** Keeps its optional argument under another name, where no payload finds it. */
final class RenamingJob implements Contracts\Job {
	use Dispatchable;

	private int $post;

	public function __construct( int $post_id = 0 ) {
		$this->post = $post_id;
	}

	public function handle(): void {
		Journal::record( 'kept', $this->post );
	}
}
