//go:build !amd64

package cpu

var paths = []opener{portable}
