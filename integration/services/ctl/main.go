// Command ctl starts and stops the servers that tests use. The tasks services:up and services:down call it.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/starload/starload/integration/services"
)

func main() {
	var err error
	switch strings.Join(os.Args[1:], " ") {
	case "up":
		err = services.Up(os.Stdout)
	case "down":
		err = services.Down()
	default:
		err = errors.New("usage: ctl up|down")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
