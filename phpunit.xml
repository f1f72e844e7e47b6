<?xml version="1.0"?>
<!-- Needs the stack: scripts/with-site.sh phpunit -->
<phpunit bootstrap="tests/php/bootstrap.php" cacheResult="false" colors="true" failOnRisky="true" failOnWarning="true">
	<testsuites>
		<testsuite name="queuety">
			<directory>tests/php</directory>
		</testsuite>
	</testsuites>
	<groups>
		<exclude>
			<group>peer</group>
		</exclude>
	</groups>
</phpunit>
