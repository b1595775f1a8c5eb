// Command jobfit sizes and places Kubernetes job pods by their queue's policy.
package main

import (
	"os"

	"github.com/jobfit/jobfit/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
