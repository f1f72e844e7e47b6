<?php

declare(strict_types=1);

namespace QueuetyTests\Examples;

use QueuetyTests\Support\Journal;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/** Loads one example on the site, and records the site's mail in the journal. */
abstract class ExampleTestCase extends TestCase {
	protected const EXAMPLE = '';

	protected function setUp(): void {
		parent::setUp();
		$this->site->load( Stack::project( 'examples/' . static::EXAMPLE . '/' . static::EXAMPLE . '.php' ) );
		$record = '<?php add_filter( "wp_mail", function ( $mail ) { QueuetyTests\Support\Journal::record( "mail", $mail ); return $mail; } );';
		$this->site->load( Scratch::file( $record, '.php' ) );
	}

	protected function drain(): void {
		$this->site->wp( 'queuety', 'flush' );
	}

	protected function mail_subjects(): array {
		return array_column( Journal::data( 'mail' ), 'subject' );
	}

	protected function meta_of( int $post ): array {
		return array_column( $this->db->rows( 'SELECT * FROM wp_postmeta WHERE post_id = ?', $post ), 'meta_value', 'meta_key' );
	}
}
