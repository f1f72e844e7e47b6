<?php
/**
 * Plugin Name: Queuety example: product import
 * Description: Imports a CSV feed page by page, one job per product, within a deadline.
 *
 * From the project's folder, after `make site`:
 *
 *     scripts/with-site.sh examples/try.sh product-import
 *
 * On a site where this plugin is active:
 *
 *     wp eval 'echo QueuetyExamples\ProductImport\start_sample();'
 *     wp queuety flush
 *     wp post list --post_type=example_product
 */

declare(strict_types=1);

namespace QueuetyExamples\ProductImport;

use Queuety\Queuety;

const POST_TYPE = 'example_product';

require_once __DIR__ . '/ReadPage.php';
require_once __DIR__ . '/SaveProduct.php';
require_once __DIR__ . '/CountProducts.php';
require_once __DIR__ . '/AlertOwner.php';

add_action( 'init', static fn (): object => register_post_type( POST_TYPE, [ 'label' => 'Products', 'show_ui' => true ] ) );

/** Imports a CSV file with the columns `sku`, `name` and `price`, and returns the workflow's id. */
function start( string $feed, int $seconds_allowed ): int {
	return Queuety::workflow( 'product_import' )
		->then( ReadPage::class, 'read_page' )
		->for_each( 'rows', SaveProduct::class, 'saved', reducer_class: CountProducts::class, name: 'save_products' )
		->repeat_while( 'read_page', 'has_more' )
		->must_complete_within( $seconds_allowed )
		->on_deadline( AlertOwner::class )
		->dispatch( [ 'feed' => $feed, 'offset' => 0, 'imported' => 0, 'skipped' => [] ] );
}

/** Imports the feed that comes with this plugin. */
function start_sample( int $seconds_allowed = 600 ): int {
	return start( __DIR__ . '/products.csv', $seconds_allowed );
}
