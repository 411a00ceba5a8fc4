package web_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/web"
)

func ExampleHandler() {
	s, err := belfry.New(belfry.Config{})
	if err != nil {
		log.Fatal(err)
	}
	token := "read this from your settings"

	handler, err := web.Handler(s, web.Options{Token: token})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/belfry/", handler)

	request := httptest.NewRequest("GET", "/belfry/api/v1/jobs", nil)
	request.Header.Set("Authorization", "Bearer "+token)
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, request)
	fmt.Print(answer.Body)
	// Output: {"jobs":[],"cursor":""}
}

func ExampleHandler_ownAuth() {
	s, err := belfry.New(belfry.Config{})
	if err != nil {
		log.Fatal(err)
	}
	signedIn := func(*http.Request) (user string, ok bool) { return "on-call", true }

	handler, err := web.Handler(s, web.Options{
		Auth: func(r *http.Request) (string, web.Role, bool) {
			user, ok := signedIn(r) // your own sessions
			return user, web.Operator, ok
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest("GET", "/api/v1/me", nil))
	fmt.Print(answer.Body)
	// Output: {"name":"on-call","role":"operator"}
}
