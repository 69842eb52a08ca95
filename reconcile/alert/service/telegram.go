package service

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/telegram"

	"github.com/reconcile/reconcile/reconcile/alert"
)

var telegramPath = regexp.MustCompile(`^/bot\d+:[\w-]+/sendMessage$`)

// telegramMessage holds the parameters of the Bot API's sendMessage. With no parse_mode, the text is not markup.
type telegramMessage struct {
	Chat   string `json:"chat_id"`
	Thread int64  `json:"message_thread_id,omitzero"`
	Text   string `json:"text"`
	Silent bool   `json:"disable_notification,omitzero"`
}

// telegramChats takes shoutrrr's telegram://TOKEN@telegram?chats=A,B. shoutrrr only reads the URL, because it
// reports a message as sent when the network has failed.
func telegramChats(address *url.URL) ([]alert.Destination, error) {
	var service telegram.Service
	if err := service.Initialize(address, nil); err != nil {
		return nil, err
	}
	config := service.Config
	return newTelegram("https://api.telegram.org/bot"+config.Token+"/sendMessage", config.Chats, !config.Notification)
}

// telegramMethod takes the URL of sendMessage, with the chats in chat_id.
func telegramMethod(address *url.URL) ([]alert.Destination, error) {
	chats := strings.FieldsFunc(address.Query().Get("chat_id"), func(r rune) bool { return r == ',' })
	address.RawQuery = ""
	return newTelegram(address.String(), chats, false)
}

// newTelegram takes each chat as ID, or ID:THREAD.
func newTelegram(endpoint string, chats []string, silent bool) (destinations []alert.Destination, err error) {
	const maxBytes = 4096
	if len(chats) == 0 {
		return nil, errors.New("the URL names no chat: add ?chat_id=ID")
	}
	for _, chat := range chats {
		id, thread, _ := strings.Cut(chat, ":")
		threadID, _ := strconv.ParseInt(thread, 10, 64)
		send := func(ctx context.Context, event alert.Event) error {
			return postJSON(ctx, endpoint, telegramMessage{id, threadID, event.TextWithin(maxBytes), silent})
		}
		destinations = append(destinations, alert.Destination{Recipient: chat, Send: send})
	}
	return destinations, nil
}
