<?php

declare(strict_types=1);

namespace QueuetyTests\Cli;

use QueuetyTests\Support\TestCase;

final class ErrorsTest extends TestCase {
	public static function bad_commands(): array {
		$commands = [
			'workflow status 404'                  => '404',
			'workflow retry 404'                   => '404',
			'workflow pause 404'                   => '404',
			'workflow resume 404'                  => '404',
			'workflow cancel 404'                  => '404',
			'workflow status abc'                  => 'abc',
			'workflow list --status=nonsense'      => 'nonsense|status',
			'workflow list --limit=many'           => 'limit',
			'workflow list --format=nonsense'      => 'nonsense|format',
			'log --event=nonsense'                 => 'nonsense|event',
			'log --since=nonsense'                 => 'nonsense|since',
			'log --job=abc'                        => 'abc|job',
			'log purge --older-than=soon'          => 'soon|older-than',
			'work --workers=0'                     => 'workers',
			'work --min-workers=2'                 => 'max-workers',
			'work --min-workers=3 --max-workers=2' => 'workers',
			'work --network'                       => 'multisite|network',
		];

		$commands[ 'flush --queue=' . str_repeat( 'q', 100 ) ] = '64';
		$commands[ 'work --queue=' . str_repeat( 'q', 100 ) ]  = '64';
		return array_combine( array_keys( $commands ), array_map( null, array_keys( $commands ), $commands ) );
	}

	/** @dataProvider bad_commands */
	public function test_a_bad_command_names_the_cause( string $command, string $cause ): void {
		$this->assert_command_fails( $cause, $this->site->start( 'queuety', ...explode( ' ', $command ) ) );
	}
}
