# Every target installs what it needs. Variables:
#   DB=mysql             run on MySQL, from conda-forge, in place of MariaDB
#   PEER=<folder>        an installed Queuety 0.22, for bench and for the tests of group peer
#   ROUNDS=3 SCALE=10    for bench: the median of so many runs, at so many times the usual size
#   PHP_VERSION=8.5      the PHP, from conda-forge, for test-php
#   PORT=8080            where demo-site listens, on 127.0.0.1
#   ARGS=...             for PHPUnit (test then leaves out the Rust tests), or the names of scenarios (bench)
#   SHARDS=4             the most PHPUnit processes to run side by side; 1 is plain PHPUnit
#   QUEUETY_EXTENSION=<file>   use this build of the extension and do not compile one

PHP_VERSION = 8.5

.PHONY: build install dist wordpress site demo demo-site test test-mysql test-php test-packages test-all lint bench soak

build:
ifdef QUEUETY_EXTENSION
	scripts/install-packages.sh build
else
	scripts/check-version.sh rust
	scripts/install-packages.sh build
	cargo build --release --locked
endif

install: build
	scripts/install-extension.sh

dist: build
	scripts/install-packages.sh dist
	scripts/dist.sh

wordpress:
	scripts/check-version.sh node
	scripts/install-packages.sh site
	scripts/fetch-wordpress.sh

site: wordpress build

demo: site
	scripts/with-site.sh scripts/demo.sh

demo-site: site
	scripts/with-site.sh scripts/demo-site.sh

test: site
	scripts/install-packages.sh test
ifndef ARGS
	cargo test --locked
endif
	scripts/in-shards.sh phpunit $(ARGS)

test-mysql: site
	scripts/install-packages.sh test
	DB=mysql scripts/in-shards.sh phpunit --testsuite sql $(ARGS)

test-php: site
	scripts/install-packages.sh test
	scripts/test-php.sh $(PHP_VERSION) $(ARGS)

# On disk, because a test copies the build folder.
test-packages: site
	scripts/install-packages.sh test dist test-packages
	QUEUETY_TMP=/var/tmp QUEUETY_BUILD_PATH="$$PATH" scripts/in-shards.sh phpunit --group packages $(ARGS)

test-all: lint test test-php test-packages
	DB=mysql scripts/in-shards.sh phpunit $(ARGS)

lint:
	scripts/check-version.sh rust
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
