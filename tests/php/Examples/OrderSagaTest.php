<?php

declare(strict_types=1);

namespace QueuetyTests\Examples;

final class OrderSagaTest extends ExampleTestCase {
	protected const EXAMPLE = 'order-saga';

	/**
	 * @testWith [{}, null, {"stock": "reserved", "payment": "paid charge-ID", "shipment": "road"}]
	 *           [{"cents": 50001}, "The card was declined.", {"stock": "released"}]
	 *           [{"country": "AQ"}, "No carrier goes to AQ.", {"stock": "released", "payment": "refunded charge-ID"}]
	 */
	public function test_an_order_is_shipped_or_wholly_undone( array $options, ?string $error, array $expected ): void {
		$id    = $this->site->evaluate( 'return QueuetyExamples\OrderSaga\start_sample( ...$options );', compact( 'options' ) );
		$order = $this->state_of( $id )['order_id'];

		$this->drain();

		$this->assertSame( $error, $this->error_of( $id ) );
		$this->assertSame( str_replace( 'ID', "$order", $expected ), array_diff_key( $this->meta_of( $order ), [ 'cents' => 0, 'country' => 0 ] ) );
		$this->assertSame( $id, $this->site->evaluate( 'return QueuetyExamples\OrderSaga\start( $order );', compact( 'order' ) ) );
	}
}
