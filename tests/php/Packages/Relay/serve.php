<?php
/**
 * Answers the calls of Remote, a line each.
 */

declare(strict_types=1);

$objects = [];
while ( $line = fgets( STDIN ) ) {
	[ $id, $name, $arguments ] = unserialize( base64_decode( $line ) );
	try {
		$result = null === $name ? $objects[ $id ] = null : ( null === $id ? $name : [ $objects[ $id ], $name ] )( ...$arguments );
		$answer = is_object( $result ) ? [ 'object', array_push( $objects, $result ) - 1 ] : [ 'value', $result ];
	} catch ( mysqli_sql_exception $error ) {
		$answer = [ 'error', $error->getMessage() ];
	}
	echo base64_encode( serialize( $answer ) ), "\n";
}
