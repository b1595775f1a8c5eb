// Tool prints the path of a program that the make targets need, and installs it if need be.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/jobfit/jobfit/test/tools"
)

func main() {
	log.SetFlags(0)
	for _, name := range os.Args[1:] {
		path, err := tools.Path(name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}
