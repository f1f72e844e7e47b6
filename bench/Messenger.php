<?php

declare(strict_types=1);

namespace QueuetyBench;

use Doctrine\DBAL\DriverManager;
use QueuetyTests\Support\Process;
use QueuetyTests\Support\Server;
use QueuetyTests\Support\Snippet;
use stdClass;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Bridge\Doctrine\Transport\Connection;
use Symfony\Component\Messenger\Bridge\Doctrine\Transport\DoctrineTransport;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\EventListener\StopWorkerOnMessageLimitListener;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Transport\Serialization\PhpSerializer;
use Symfony\Component\Messenger\Worker;

/** Symfony Messenger's Doctrine transport, as Debian packages it, on the same database. */
final class Messenger {
	private const LOADERS = [
		'Doctrine/DBAL/autoload.php',
		'Symfony/Component/EventDispatcher/autoload.php',
		'Symfony/Component/Messenger/autoload.php',
		'Symfony/Component/Messenger/Bridge/Doctrine/autoload.php',
	];

	public static function is_installed(): bool {
		return ! in_array( false, array_map( stream_resolve_include_path( ... ), self::LOADERS ), true );
	}

	/** Empty messages a second, of one worker in a process of its own. */
	public static function rate( int $count ): float {
		$snippet = new Snippet( 'return \\' . self::class . '::drain( $count );', compact( 'count' ), "require '" . __DIR__ . "/autoload.php';" );
		return $snippet->result( new Process( [ PHP_BINARY, $snippet->file ] ) );
	}

	public static function drain( int $count ): float {
		foreach ( self::LOADERS as $loader ) {
			require_once $loader;
		}
		$server = new Server();
		$login  = [ 'unix_socket' => $server->socket(), 'dbname' => 'wordpress_site', 'user' => 'wordpress', 'password' => $server->password() ];
		$db     = DriverManager::getConnection( [ 'driver' => 'pdo_mysql' ] + $login );

		$transport = new DoctrineTransport( new Connection( [ 'table_name' => 'messenger' ], $db ), new PhpSerializer() );
		$transport->setup();
		for ( $n = 1; $n <= $count; $n++ ) {
			$transport->send( new Envelope( (object) [ 'n' => $n ] ) );
		}

		$seen    = [];
		$handler = static function ( stdClass $message ) use ( &$seen ): void {
			$seen[] = $message->n;
		};
		$bus    = new MessageBus( [ new HandleMessageMiddleware( new HandlersLocator( [ stdClass::class => [ $handler ] ] ) ) ] );
		$events = new EventDispatcher();
		$events->addSubscriber( new StopWorkerOnMessageLimitListener( $count ) );

		$start = hrtime( true );
		( new Worker( [ $transport ], $bus, $events ) )->run();
		$seconds = ( hrtime( true ) - $start ) / 1e9;

		sort( $seen );
		Check::same( [ range( 1, $count ), 0 ], [ $seen, $transport->getMessageCount() ], 'messages' );
		$db->executeStatement( 'DROP TABLE messenger' );
		return $count / $seconds;
	}
}
