package onion

import (
	"crypto/ed25519"
	"crypto/sha512"
	"errors"
	"slices"

	"filippo.io/edwards25519"
)

// ProofPrefix comes before the text in what Prove signs, so that no text can pass for anything
// else that the key might sign, such as a certificate request.
const ProofPrefix = "onionctl proof v1\x00"

// Prove returns the plain Ed25519 signature of ProofPrefix and the text. Any Ed25519 library can
// check it with the address's 32 bytes as the public key.
func (k *SecretKey) Prove(text []byte) ([]byte, error) {
	return k.sign(slices.Concat([]byte(ProofPrefix), text))
}

// sign is RFC 8032, section 5.1.6, from its second step: the standard library needs the seed, which
// Tor's keys do not have. It takes the same time for every key. The public key is the one derived
// from the secret, since signing one message under two public keys gives the secret away.
func (k *SecretKey) sign(message []byte) ([]byte, error) {
	secret, nonce := k.scalar(), hashToScalar(k.nonceHalf(), message)
	defer secret.Set(edwards25519.NewScalar())
	defer nonce.Set(edwards25519.NewScalar())
	commitment := new(edwards25519.Point).ScalarBaseMult(nonce).Bytes()
	challenge := hashToScalar(commitment, k.address[:], message)
	signature := slices.Concat(commitment, edwards25519.NewScalar().MultiplyAdd(challenge, secret, nonce).Bytes())
	// For the same reason, a signature that a fault has bent must never get out.
	if !ed25519.Verify(k.address[:], message, signature) {
		return nil, errors.New("the signature failed its own check; suspect this machine's memory")
	}
	return signature, nil
}

// hashToScalar joins the parts itself, as a streaming hash would keep a copy that cannot be wiped.
func hashToScalar(parts ...[]byte) *edwards25519.Scalar {
	joined := slices.Concat(parts...)
	defer clear(joined)
	digest := sha512.Sum512(joined)
	defer clear(digest[:])
	scalar, _ := edwards25519.NewScalar().SetUniformBytes(digest[:]) // fails on the length alone
	return scalar
}
