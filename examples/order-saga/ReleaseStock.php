<?php

declare(strict_types=1);

namespace QueuetyExamples\OrderSaga;

use Queuety\Contracts\Compensation;

final class ReleaseStock implements Compensation {
	public function handle( array $state ): void {
		update_post_meta( $state['order_id'], 'stock', 'released' );
	}
}
