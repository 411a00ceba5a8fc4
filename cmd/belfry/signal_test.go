package main

import (
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnEchoedSignalDoesNotCutTheDrainShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signals, began := make(chan os.Signal, 2), time.Now()
		signals <- syscall.SIGTERM
		time.AfterFunc(time.Second, func() { signals <- syscall.SIGTERM })
		awaitSecond(signals, syscall.SIGTERM)
		if waited := time.Since(began); waited != time.Second {
			t.Errorf("stopped after %v; want at the signal that came a second later", waited)
		}
	})
}
