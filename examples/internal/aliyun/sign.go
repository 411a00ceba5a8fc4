package aliyun

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
)

const algorithm = "ACS3-HMAC-SHA256"

var (
	signedHeaders = []string{"host", "x-acs-action", "x-acs-content-sha256", "x-acs-date", "x-acs-signature-nonce", "x-acs-version"}
	emptyBodyHash = fmt.Sprintf("%x", sha256.Sum256(nil))
)

// authorization returns the V3 signature header of a request without a body.
func authorization(r *http.Request, keyID, secret string) string {
	var headers strings.Builder
	for _, name := range signedHeaders {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		fmt.Fprintf(&headers, "%s:%s\n", name, value)
	}
	names := strings.Join(signedHeaders, ";")
	canonical := strings.Join([]string{r.Method, r.URL.Path, percent(r.URL.Query().Encode()), headers.String(), names, emptyBodyHash}, "\n")
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%s\n%x", algorithm, sha256.Sum256([]byte(canonical)))
	return fmt.Sprintf("%s Credential=%s,SignedHeaders=%s,Signature=%x", algorithm, keyID, names, mac.Sum(nil))
}

// percent turns Go's encoding of a query into Aliyun's, which differs only in the space.
func percent(query string) string { return strings.ReplaceAll(query, "+", "%20") }
