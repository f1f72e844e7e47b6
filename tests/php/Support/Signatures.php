<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use FilesystemIterator;
use RecursiveDirectoryIterator;
use RecursiveIteratorIterator;
use ReflectionClass;
use ReflectionEnum;
use ReflectionMethod;
use ReflectionParameter;
use ReflectionProperty;
use ReflectionType;

/** What callers can see of classes, in a form that is the same for native ones and for those written in PHP. */
final class Signatures {
	/** Loads a folder that has one class per file, and describes those classes. */
	public static function of_folder( string $folder ): array {
		$files = [];
		foreach ( new RecursiveIteratorIterator( new RecursiveDirectoryIterator( $folder, FilesystemIterator::SKIP_DOTS ) ) as $file ) {
			if ( 'php' === $file->getExtension() ) {
				preg_match( '/^namespace (.+);/m', file_get_contents( "$file" ), $namespace );
				$files[ "$namespace[1]\\{$file->getBasename( '.php' )}" ] = "$file";
			}
		}
		spl_autoload_register( static fn ( string $class ) => isset( $files[ $class ] ) && require $files[ $class ] );
		return self::of( array_keys( $files ) );
	}

	/** @param list<string> $classes */
	public static function of( array $classes ): array {
		sort( $classes );
		return array_combine( $classes, array_map( static fn ( string $class ) => self::describe( new ReflectionClass( $class ) ), $classes ) );
	}

	private static function describe( ReflectionClass $class ): array {
		$is_own = static fn ( $member ) => $member->class === $class->name;
		$lines  = [
			match ( true ) {
				$class->isEnum()      => 'enum: ' . ( new ReflectionEnum( $class->name ) )->getBackingType(),
				$class->isInterface() => 'interface',
				default               => implode( ' ', [ ...\Reflection::getModifierNames( $class->getModifiers() ), 'class' ] ),
			},
			...array_map( static fn ( string $name ) => "is a $name", array_values( class_parents( $class->name ) + class_implements( $class->name ) ) ),
			...array_map( self::method( ... ), array_filter( $class->getMethods( ReflectionMethod::IS_PUBLIC ), $is_own ) ),
			...array_map( self::property( ... ), array_filter( $class->getProperties( ReflectionProperty::IS_PUBLIC ), $is_own ) ),
		];
		foreach ( $class->getConstants() as $name => $value ) {
			$lines[] = "const $name = " . var_export( $value instanceof \BackedEnum ? $value->value : $value, true );
		}
		sort( $lines );
		return $lines;
	}

	private static function method( ReflectionMethod $method ): string {
		$parameters = implode( ', ', array_map( self::parameter( ... ), $method->getParameters() ) );
		return ( $method->isStatic() ? 'static ' : '' ) . "function $method->name( $parameters ): " . self::type( $method->getReturnType(), $method->class );
	}

	private static function parameter( ReflectionParameter $parameter ): string {
		$default = match ( true ) {
			$parameter->isDefaultValueAvailable() => ' = ' . var_export( $parameter->getDefaultValue(), true ),
			$parameter->isOptional()              => ' (optional)',
			default                               => '',
		};
		$type = self::type( $parameter->getType(), $parameter->getDeclaringClass()->name );
		return $type . ( $parameter->isPassedByReference() ? ' &' : ' ' ) . ( $parameter->isVariadic() ? '...' : '' ) . "\$$parameter->name$default";
	}

	private static function property( ReflectionProperty $property ): string {
		$modifiers = implode( ' ', \Reflection::getModifierNames( $property->getModifiers() ) );
		return "$modifiers " . self::type( $property->getType(), $property->class ) . " \$$property->name";
	}

	private static function type( ?ReflectionType $type, string $class ): string {
		return preg_replace_callback( '/\bself\b/', static fn () => $class, (string) $type );
	}
}
