// Package size reads and writes amounts of memory.
package size

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Bytes is an amount of memory, and a flag value.
type Bytes uint64

var form = regexp.MustCompile(`^(?i)(\d{1,9}(?:\.\d+)?) ?([MG])(?:i?B)?$`)

// Set reads a size such as 256MiB or 2G. The units are binary however they are spelled.
func (b *Bytes) Set(text string) error {
	parts := form.FindStringSubmatch(text)
	if parts == nil {
		return errors.New("a size is a number and MiB or GiB, as in 256MiB")
	}
	number, _ := strconv.ParseFloat(parts[1], 64) // the form allows nothing else
	if strings.EqualFold(parts[2], "G") {
		number *= 1024
	}
	*b = Bytes(number * (1 << 20))
	return nil
}

// String rounds up to whole MiB. Zero, which stands for no limit, is empty.
func (b Bytes) String() string {
	if b == 0 {
		return ""
	}
	return fmt.Sprintf("%dMiB", (b+1<<20-1)>>20)
}

// Type names the value in a flag's help.
func (Bytes) Type() string { return "size" }
