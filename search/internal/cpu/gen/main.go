// Command gen writes the assembly of package cpu: the three loops of a path, for one instruction set.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
)

var asm = build.NewContext()

func main() {
	flags := flag.NewFlagSet("gen", flag.ExitOnError)
	avoFlags := build.NewFlags(flags)
	name := flags.String("path", "", "ifma or mulx")
	_ = flags.Parse(os.Args[1:]) // exits on an error
	m, ok := map[string]machine{"ifma": new(ifma), "mulx": mulx{}}[*name]
	if !ok {
		log.Fatalf("no path is called %q", *name)
	}
	multiplyLoop(*name, m)
	divideLoop(*name, m)
	siftLoop(*name, m)

	file, _ := asm.Result() // Main reports the errors
	for _, function := range file.Functions() {
		m.tune(function)
	}
	file.Includes = append(file.Includes, "go_asm.h")
	os.Exit(build.Main(avoFlags.Config(), asm))
}
