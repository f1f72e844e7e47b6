<?php

declare(strict_types=1);

namespace QueuetyExamples\OrderSaga;

final class BookShipment {
	private const CARRIERS = [ 'DE' => 'road', 'FR' => 'road', 'JP' => 'air', 'US' => 'air' ];

	/**
	 * @param array{order_id: int} $state
	 * @return array{carrier: string}
	 */
	public function handle( array $state ): array {
		$country = get_post_meta( $state['order_id'], 'country', true );
		$carrier = self::CARRIERS[ $country ] ?? throw new \DomainException( "No carrier goes to $country." );

		update_post_meta( $state['order_id'], 'shipment', $carrier );
		return [ 'carrier' => $carrier ];
	}
}
