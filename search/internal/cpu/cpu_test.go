package cpu

import (
	"testing"

	"github.com/onionctl/onionctl/internal/walk/walktest"
)

func TestConformance(t *testing.T) { walktest.Conformance(t, Open(1)[0]) }
