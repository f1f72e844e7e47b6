<?php

declare(strict_types=1);

namespace QueuetyExamples\OrderSaga;

final class ReserveStock {
	/**
	 * @param array{order_id: int} $state
	 * @return array{}
	 */
	public function handle( array $state ): array {
		update_post_meta( $state['order_id'], 'stock', 'reserved' );
		return [];
	}
}
