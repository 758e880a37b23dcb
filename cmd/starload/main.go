// Starload loads Kimball star schemas from files, databases and Kafka.
package main

import "github.com/starload/starload/cmd/starload/cli"

func main() { cli.Main() }
