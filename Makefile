# Every target installs what it needs. Variables:
#   DB=mysql             run on MySQL, from conda-forge, in place of MariaDB
#   PEER=<folder>        an installed Queuety 0.22, for bench and for the tests of group peer
#   ROUNDS=3 SCALE=10    for bench: the median of so many runs, at so many times the usual size
#   PHP_VERSION=8.5      the PHP, from conda-forge, for test-php
#   PORT=8080            where demo-site listens, on 127.0.0.1
#   ARGS=...             for PHPUnit (test), or the names of scenarios (bench)
#   QUEUETY_EXTENSION=<file>   use this build of the extension and do not compile one

PHP_VERSION = 8.5

.PHONY: build install dist demo demo-site test test-mysql test-php test-packages lint bench soak site

build:
	scripts/install-packages.sh build
ifndef QUEUETY_EXTENSION
	cargo build --release --locked
endif

install: build
	scripts/install-extension.sh

dist: build
	scripts/install-packages.sh dist
	scripts/dist.sh

site: build
	scripts/install-packages.sh site
	scripts/fetch-wordpress.sh

demo: site
	scripts/with-site.sh scripts/demo.sh

demo-site: site
	scripts/with-site.sh scripts/demo-site.sh

test: site
	scripts/install-packages.sh test
	cargo test --locked
	scripts/with-site.sh phpunit $(ARGS)

test-mysql: site
	scripts/install-packages.sh test
	DB=mysql scripts/with-site.sh phpunit $(ARGS)

test-php: site
	scripts/install-packages.sh test
	scripts/with-site.sh scripts/test-php.sh $(PHP_VERSION) $(ARGS)

test-packages: site
	scripts/install-packages.sh test dist test-packages
	scripts/with-site.sh phpunit --group packages $(ARGS)

lint:
	scripts/install-packages.sh build site lint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	phpcs
	shellcheck --external-sources --source-path=SCRIPTDIR .ci/run scripts/*.sh scripts/lib/*.sh examples/try.sh packaging/debian/p*
	scripts/analyze-php.sh

bench: site
	scripts/with-site.sh php bench/run.php $(ARGS)

soak: site
	scripts/with-site.sh php bench/soak.php
