<?php

declare(strict_types=1);

namespace QueuetyExamples\OrderSaga;

final class TakePayment {
	private const LIMIT_CENTS = 50_000;

	/**
	 * @param array{order_id: int} $state
	 * @return array{charge: string}
	 */
	public function handle( array $state ): array {
		if ( (int) get_post_meta( $state['order_id'], 'cents', true ) > self::LIMIT_CENTS ) {
			throw new \DomainException( 'The card was declined.' );
		}

		// A step can run twice. A reference made from the order lets the provider see that it is the same charge.
		$charge = "charge-{$state['order_id']}";
		update_post_meta( $state['order_id'], 'payment', "paid $charge" );
		return [ 'charge' => $charge ];
	}
}
