// Package redact keeps a secret that was pasted in the wrong place out of error messages.
package redact

import "regexp"

// 32 bytes take 43 characters in base64, and more in base32, Bech32 or hex.
var encodedKey = regexp.MustCompile(`[A-Za-z0-9+/=_-]{40,}`)

// Keys replaces whatever is long enough to be an encoded key.
func Keys(text string) string { return encodedKey.ReplaceAllLiteralString(text, "…") }
