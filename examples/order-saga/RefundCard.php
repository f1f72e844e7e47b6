<?php

declare(strict_types=1);

namespace QueuetyExamples\OrderSaga;

use Queuety\Contracts\Compensation;

/** It gets the state as TakePayment left it, so the charge's reference is there. */
final class RefundCard implements Compensation {
	public function handle( array $state ): void {
		update_post_meta( $state['order_id'], 'payment', "refunded {$state['charge']}" );
	}
}
