<?php

declare(strict_types=1);

namespace QueuetyTests\Extension;

use Queuety\Queuety;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Signatures;
use QueuetyTests\Support\Snippet;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;
use ReflectionExtension;

final class StubsTest extends TestCase {
	public function test_the_stubs_describe_exactly_the_native_classes(): void {
		$snippet = new Snippet( 'return Support\Signatures::of_folder( $folder );', [ 'folder' => Stack::project( 'php-stubs' ) ] );

		$stubs = $snippet->result( new Process( [ PHP_BINARY, $snippet->file ], Stack::without_extension() ) );

		$this->assertArrayHasKey( Queuety::class, $stubs );
		$this->assertSame( Signatures::of( ( new ReflectionExtension( 'queuety' ) )->getClassNames() ), $stubs );
	}
}
