package functions

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

func init() {
	gcm := expr.StringOf("GCM")
	usual := expr.StringOf("DEFAULT")
	none := expr.StringOf("")
	decrypt := func(name string) Function {
		return Function{
			Name: name, Usage: name + "(data, key[, mode[, padding[, aad]]])", Defaults: []Expr{gcm, usual, none},
			Params: takes(expr.Binary, expr.Binary, expr.String, expr.String, expr.Binary),
			Build: func(c *Call) Expr {
				return c.Go(decryptByRow, append(slices.Clone(c.Args), expr.BoolOf(name == "aes_decrypt"))...)
			},
		}
	}
	register(hashFamily, []Function{
		{
			Name: "aes_encrypt", Usage: "aes_encrypt(data, key[, mode[, padding[, iv[, aad]]]])",
			Defaults: []Expr{gcm, usual, none, none},
			Params:   takes(expr.Binary, expr.Binary, expr.String, expr.String, expr.Binary, expr.Binary),
			Build: func(c *Call) Expr {
				perRow := expr.DoubleOf(0)
				if mode := c.Args[2].Literal; !c.Args[0].Foldable &&
					(mode == nil || !strings.EqualFold(mode.Text, "ECB")) {
					// Each row needs its own IV, so DuckDB must not take the call for a constant.
					c.Traits.Volatile = true
					perRow = expr.Raw(expr.Double, "random()")
				}
				return c.Go(encryptByRow, append(slices.Clone(c.Args), perRow)...)
			},
		},
		decrypt("aes_decrypt"), decrypt("try_aes_decrypt"),
	})
}

// aesCipher is a key in a mode. Its output starts with the IV, which ECB lacks.
type aesCipher struct {
	cipher.Block
	mode   string
	ivSize int
	aad    []byte
	gcm    cipher.AEAD
}

var (
	errUndecipherable = errors.New("the data was not encrypted with this key and mode")
	errKeyLength      = errors.New("needs 16, 24 or 32")
)

func cipherErrorClass(err error) string {
	if errors.Is(err, errKeyLength) {
		return "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH"
	}
	return "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR"
}

func newAESCipher(key []byte, mode, padding string, aad []byte) (aesCipher, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return aesCipher{}, fmt.Errorf("the key has %d bytes, and %w", len(key), errKeyLength)
	}
	mode = strings.ToUpper(mode)
	padding = strings.ToUpper(padding)
	own, known := map[string]string{"ECB": "PKCS", "CBC": "PKCS", "GCM": "NONE"}[mode]
	if !known || padding != "DEFAULT" && padding != own || len(aad) > 0 && mode != "GCM" {
		return aesCipher{},
			errors.New("the modes are ECB and CBC, with the padding PKCS, and GCM, with NONE and any aad")
	}
	gcm, err := cipher.NewGCM(block)
	return aesCipher{block, mode, map[string]int{"CBC": aes.BlockSize, "GCM": 12}[mode], aad, gcm}, err
}

func (a aesCipher) encrypt(data, iv []byte) ([]byte, error) {
	if len(iv) == 0 {
		iv = make([]byte, a.ivSize)
		_, _ = rand.Read(iv) // it never fails
	}
	if len(iv) != a.ivSize {
		return nil, fmt.Errorf("%s takes an IV of %d bytes", a.mode, a.ivSize)
	}
	if a.mode == "GCM" {
		return a.gcm.Seal(slices.Clone(iv), iv, data, a.aad), nil
	}
	padding := aes.BlockSize - len(data)%aes.BlockSize
	data = slices.Concat(data, bytes.Repeat([]byte{byte(padding)}, padding))
	if a.mode == "CBC" {
		cipher.NewCBCEncrypter(a.Block, iv).CryptBlocks(data, data)
		return slices.Concat(iv, data), nil
	}
	for block := range slices.Chunk(data, aes.BlockSize) {
		a.Encrypt(block, block)
	}
	return data, nil
}

func (a aesCipher) decrypt(data []byte) ([]byte, error) {
	if len(data) < a.ivSize || a.mode != "GCM" && len(data)%aes.BlockSize != 0 {
		return nil, errUndecipherable
	}
	iv := data[:a.ivSize]
	data = slices.Clone(data[a.ivSize:])
	switch a.mode {
	case "GCM":
		return a.gcm.Open([]byte{}, iv, data, a.aad)
	case "CBC":
		cipher.NewCBCDecrypter(a.Block, iv).CryptBlocks(data, data)
	default:
		for block := range slices.Chunk(data, aes.BlockSize) {
			a.Decrypt(block, block)
		}
	}
	if len(data) == 0 {
		return []byte{}, nil
	}
	last := data[len(data)-1]
	plain, padded := bytes.CutSuffix(data, bytes.Repeat([]byte{last}, int(last)))
	if !padded || last == 0 || last > aes.BlockSize {
		return nil, errUndecipherable
	}
	return plain, nil
}

// lastCipher keeps a cipher for as long as the rows have the same key and settings.
type lastCipher struct {
	settings [4]string
	cipher   aesCipher
	err      error
}

// of takes the key, the mode and the padding from the arguments after the first, and the AAD from a position.
func (l *lastCipher) of(r *udf.Row, aad int) (aesCipher, error) {
	settings := [4]string{r.Text(1), r.Text(2), r.Text(3), r.Text(aad)}
	if settings != l.settings || l.cipher.Block == nil {
		l.settings = settings
		l.cipher, l.err = newAESCipher(r.Bytes(1), r.Text(2), r.Text(3), r.Bytes(aad))
	}
	return l.cipher, l.err
}

// No failure shows the key or the data.
var (
	encryptByRow = expr.Define(expr.GoFunction{
		Name: "spark_aes_encrypt", Returns: expr.Binary,
		Params: takes(expr.Binary, expr.Binary, expr.String, expr.String, expr.Binary, expr.Binary, expr.Double),
		Run: func(r *udf.Row) error {
			a, err := udf.State[lastCipher](r).of(r, 5)
			var data []byte
			if err == nil {
				data, err = a.encrypt(r.Bytes(0), r.Bytes(4))
			}
			if err != nil {
				return expr.Failure(cipherErrorClass(err), "aes_encrypt: %s", err)
			}
			r.SetBytes(data)
			return nil
		},
	})
	decryptByRow = expr.Define(expr.GoFunction{
		Name: "spark_aes_decrypt", Returns: expr.Binary,
		Params: takes(expr.Binary, expr.Binary, expr.String, expr.String, expr.Binary, expr.Boolean),
		Run: func(r *udf.Row) error {
			a, err := udf.State[lastCipher](r).of(r, 4)
			var data []byte
			if err == nil {
				data, err = a.decrypt(r.Bytes(0))
			}
			if err == nil {
				r.SetBytes(data)
			} else if r.Bool(5) {
				return expr.Failure(cipherErrorClass(err), "aes_decrypt: %s", err)
			}
			return nil
		},
	})
)
