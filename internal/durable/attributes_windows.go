package durable

import "os"

func copyAttributes(_, _ *os.File) error { return nil }
