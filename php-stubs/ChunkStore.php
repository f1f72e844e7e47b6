<?php

declare(strict_types=1);

namespace Queuety;

/** The chunks of streaming steps that have not completed. */
final class ChunkStore {
	private function __construct() {}

	/** @return list<string> */
	public function get_chunks( int $job_id ): array {}

	public function chunk_count( int $job_id ): int {}

	/** All its chunks, joined. */
	public function get_accumulated( int $job_id ): string {}

	public function clear_chunks( int $job_id ): void {}

	/** Replaces the chunk with the same index. */
	public function append_chunk(
		int $job_id,
		int $chunk_index,
		string $content,
		?int $workflow_id = null,
		?int $step_index = null
	): void {}
}
