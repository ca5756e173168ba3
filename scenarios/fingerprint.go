package scenarios

import (
	"crypto/sha256"
	"encoding/hex"
)

// Fingerprint is equal for two lists of plans only if they run the same stories
// with the same settings. It does not depend on where their repository lies.
func Fingerprint(plans []*Plan) (string, error) {
	hash := sha256.New()
	for _, p := range plans {
		portable, err := p.seenFrom(".")
		if err != nil {
			return "", err
		}
		portable.DriverDir, portable.DriverDirInRepo = "", ""
		text, err := portable.YAML()
		if err != nil {
			return "", err
		}
		hash.Write(text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8]), nil
}
