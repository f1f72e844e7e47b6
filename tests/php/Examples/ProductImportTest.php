<?php

declare(strict_types=1);

namespace QueuetyTests\Examples;

use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;

final class ProductImportTest extends ExampleTestCase {
	protected const EXAMPLE = 'product-import';

	public function test_every_page_is_imported_and_a_second_import_adds_no_product(): void {
		$this->await_workers( $this->work( '--workers=2' ), 2 );

		foreach ( [ 'first', 'second' ] as $import ) {
			$id = $this->fpm->evaluate( 'return QueuetyExamples\ProductImport\start_sample();' );
			$this->await_status( $id, 'completed' );

			$state    = $this->state_of( $id );
			$products = array_column( $this->db->rows( "SELECT * FROM wp_posts WHERE post_type = 'example_product'" ), null, 'post_name' );
			$this->assertSame( [ 11, [ 'pot-glass' ] ], [ $state['imported'], $state['skipped'] ], $import );
			$this->assertCount( 11, $products, $import );
			$this->assertSame( 'Chai, spiced', $products['tea-chai']['post_title'] );
			$this->assertSame( '4.00', $this->meta_of( $products['strainer']['ID'] )['price'] );
		}
		$this->assertSame( [], $this->mail_subjects() );
	}

	public function test_a_feed_saved_by_excel_is_read(): void {
		$feed = Scratch::file( "\u{feff}sku,name,price\r\ntea-chai,Chai,on request\r\n" );
		$id   = $this->site->evaluate( 'return QueuetyExamples\ProductImport\start( $feed, 60 );', [ 'feed' => $feed ] );

		$this->drain();

		$this->assertSame( [ 'tea-chai' ], $this->state_of( $id )['skipped'] );
	}

	public function test_the_owner_hears_of_a_missed_deadline(): void {
		$id = $this->site->evaluate( 'return QueuetyExamples\ProductImport\start_sample( seconds_allowed: 1 );' );

		$this->outlast_deadline( $id );
		$this->drain();

		$this->assert_expired( $id );
		$this->assertSame( [ 'It stopped after 0 products of products.csv.' ], array_column( Journal::data( 'mail' ), 'message' ) );
	}
}
