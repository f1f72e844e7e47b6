<?php
/**
 * Plugin Name: Queuety example: order saga
 * Description: Reserves stock, charges a card and books a shipment. If a step fails, the steps before it are undone.
 *
 * From the project's folder, after `make site`:
 *
 *     scripts/with-site.sh examples/try.sh order-saga
 *
 * On a site where this plugin is active (no carrier goes to AQ, so this order is refunded):
 *
 *     wp eval 'echo QueuetyExamples\OrderSaga\start_sample( country: "AQ" );'
 *     wp queuety flush
 *     wp post meta list <order id>
 *
 * An order's post meta stands in for the warehouse, the payment provider and the carrier.
 */

declare(strict_types=1);

namespace QueuetyExamples\OrderSaga;

use Queuety\Queuety;

const POST_TYPE = 'example_order';

require_once __DIR__ . '/ReserveStock.php';
require_once __DIR__ . '/ReleaseStock.php';
require_once __DIR__ . '/TakePayment.php';
require_once __DIR__ . '/RefundCard.php';
require_once __DIR__ . '/BookShipment.php';

add_action( 'init', static fn (): object => register_post_type( POST_TYPE, [ 'label' => 'Orders', 'show_ui' => true ] ) );

/** Fulfils an order, once however often it is asked to, and returns the workflow's id. */
function start( int $order_id ): int {
	return Queuety::workflow( 'order_saga' )
		->then( ReserveStock::class, 'reserve_stock' )->compensate_with( ReleaseStock::class )
		->then( TakePayment::class, 'take_payment' )->compensate_with( RefundCard::class )
		->then( BookShipment::class, 'book_shipment' )
		->compensate_on_failure()
		->max_attempts( 1 )
		->must_complete_within( minutes: 15 )
		->idempotency_key( "order:$order_id" )
		->dispatch( [ 'order_id' => $order_id ] );
}

/** Places an order and fulfils it. A total above 500.00 is declined. */
function start_sample( int $cents = 4350, string $country = 'DE' ): int {
	$order = [ 'post_type' => POST_TYPE, 'post_status' => 'private', 'post_title' => "Tea for $country", 'meta_input' => compact( 'cents', 'country' ) ];
	return start( wp_insert_post( $order ) );
}
