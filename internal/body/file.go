package body

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"os"
	"slices"
)

var errInMemory = errors.New("the temporary folder is in memory")

// sealedFile is a temporary file whose key exists only in this process.
type sealedFile struct {
	file  *os.File
	key   [32]byte
	size  int
	named bool // Windows cannot remove a file that is open
}

func seal(body []byte) (*sealedFile, error) {
	if isInMemory(os.TempDir()) {
		return nil, errInMemory
	}
	file, err := os.CreateTemp("", "loopproxy-")
	if err != nil {
		return nil, err
	}
	f := &sealedFile{file: file, size: len(body), named: os.Remove(file.Name()) != nil}
	rand.Read(f.key[:])
	stream, sealed := f.keyStream(), make([]byte, min(len(body), 64<<10))
	for piece := range slices.Chunk(body, len(sealed)) {
		stream.XORKeyStream(sealed, piece)
		if _, err := file.Write(sealed[:len(piece)]); err != nil {
			f.close()
			return nil, err
		}
	}
	return f, nil
}

// keyStream may start from zero, since each file has a key of its own.
func (f *sealedFile) keyStream() cipher.Stream {
	block, _ := aes.NewCipher(f.key[:]) // it fails only on a wrong size
	return cipher.NewCTR(block, make([]byte, aes.BlockSize))
}

func (f *sealedFile) read() ([]byte, error) {
	body := make([]byte, f.size)
	if _, err := f.file.ReadAt(body, 0); err != nil {
		return nil, err
	}
	f.keyStream().XORKeyStream(body, body)
	return body, nil
}

func (f *sealedFile) close() {
	if _ = f.file.Close(); f.named {
		_ = os.Remove(f.file.Name()) // what stays cannot be read
	}
}
