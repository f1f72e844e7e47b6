<?php

declare(strict_types=1);

namespace Queuety\Admin\Lists;

use Queuety\Admin\Buttons;
use Queuety\Admin\Html;
use Queuety\Admin\Request;
use Queuety\Admin\Widgets;
use Queuety\WordPress\Format;

/** A list, the newest first. It pages by id, since page numbers would need every row counted. */
abstract class Table extends \WP_List_Table {
	protected const PER_PAGE = 25;

	/** Where the next page begins. */
	protected ?int $older = null;

	public function __construct( private readonly string $tab ) {
		parent::__construct( [ 'plural' => "queuety-$tab" ] );
	}

	/** @return array<string, string> The columns' headings. */
	abstract protected function headings(): array;

	/** @return list<array<string, Html|string|int|null>> Each row's cells, and under `cb` its checkbox. */
	abstract protected function rows(): array;

	/** @return list<string> */
	protected function bulk(): array {
		return [];
	}

	/** @return array<string, int|null> The statuses to filter by, with their counts if those are known. */
	protected function statuses(): array {
		return [];
	}

	/** More fields for the search form. */
	protected function filters(): ?Html {
		return null;
	}

	public function html(): Html {
		$this->items           = $this->rows();
		$this->_column_headers = [ $this->get_columns(), [], [], (string) array_key_first( $this->headings() ) ];
		return Html::tag(
			'div',
			'queuety-list',
			Html::tag( 'div', 'queuety-toolbar', Html::printed_by( $this->views( ... ) ), $this->search_form() ),
			Buttons::form( Html::printed_by( $this->display( ... ) ) )
		);
	}

	/** @return array<string, string> */
	public function get_columns(): array {
		return ( $this->bulk() ? [ 'cb' => '<input type="checkbox">' ] : [] ) + array_map( esc_html( ... ), $this->headings() );
	}

	public function no_items(): void {
		echo null === $this->older
			? esc_html__( 'Nothing found.', 'queuety' )
			: esc_html__( 'Nothing found so far. "Older" searches further back.', 'queuety' );
	}

	/** @return array{search: string|null, before: int|null} */
	protected function place(): array {
		$search = trim( (string) Request::text( 's' ) );
		return [ 'search' => '' === $search ? null : $search, 'before' => Request::number( 'before' ) ];
	}

	protected function checkbox( string|int $target, string $about ): Html {
		/* translators: %s: a row's name. */
		$label = sprintf( __( 'Select %s', 'queuety' ), $about );
		return Html::tag( 'input', [ 'type' => 'checkbox', 'name' => 'targets[]', 'value' => $target, 'aria-label' => $label ] );
	}

	protected function column_cb( mixed $item ): string {
		return $this->column_default( $item, 'cb' );
	}

	protected function column_default( mixed $item, mixed $column_name ): string {
		/** @var array<string, Html|string|int|null> $item */
		return (string) Html::join( $item[ (string) $column_name ] ?? null );
	}

	/** @return array<string, string> */
	protected function get_bulk_actions(): array {
		return array_map( esc_html( ... ), array_intersect_key( Buttons::labels(), array_flip( $this->bulk() ) ) );
	}

	/** @return array<string, string> */
	protected function get_views(): array {
		$statuses = $this->statuses();
		$views    = [];
		foreach ( $statuses ? [ '' => null ] + $statuses : [] as $status => $count ) {
			$chosen = (string) Request::text( 'status' ) === $status;
			if ( 0 !== $count || $chosen ) {
				$number = null === $count ? null : Html::tag( 'span', 'count', ' (' . Format::count( $count ) . ')' );
				$label  = Html::join( Format::statuses()[ $status ] ?? __( 'All', 'queuety' ), $number );
				$url    = Request::url_with( [ 'status' => $status ?: null, 'before' => null ] );

				$views[ $status ?: 'all' ] = (string) Widgets::choice( $url, $chosen, $label );
			}
		}
		return $views;
	}

	protected function pagination( mixed $which ): void {
		$link = static fn ( bool $leads_on, ?int $before, string $label ): Html => $leads_on
			? Html::tag( 'a', [ 'class' => 'button', 'href' => Request::url_with( [ 'before' => $before ] ) ], $label )
			: Html::tag( 'span', [ 'class' => 'button disabled', 'aria-hidden' => 'true' ], $label );
		echo (string) Html::tag(
			'div',
			'tablenav-pages',
			$link( null !== Request::number( 'before' ), null, __( 'Newest', 'queuety' ) ),
			' ',
			$link( null !== $this->older, $this->older, __( 'Older', 'queuety' ) )
		);
	}

	private function search_form(): Html {
		$hidden = [];
		foreach ( [ 'page', 'status', 'workflow', 'batch' ] as $name ) {
			$value    = Request::text( $name );
			$hidden[] = null === $value ? null : Html::tag( 'input', [ 'type' => 'hidden', 'name' => $name, 'value' => $value ] );
		}
		$hint = __( 'Name, error or id', 'queuety' );
		return Html::tag(
			'form',
			[ 'method' => 'get', 'role' => 'search' ],
			Html::join( ...$hidden ),
			Html::tag( 'input', [ 'type' => 'hidden', 'name' => 'tab', 'value' => $this->tab ] ),
			$this->filters(),
			Html::tag( 'input', [ 'type' => 'search', 'name' => 's', 'value' => Request::text( 's' ), 'placeholder' => $hint, 'aria-label' => $hint ] ),
			Html::tag( 'button', 'button', __( 'Search', 'queuety' ) )
		);
	}
}
