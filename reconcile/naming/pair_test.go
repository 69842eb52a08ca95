package naming_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile/naming"
)

func pairs(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		if name, other, found := strings.Cut(pair, "="); found {
			all[name] = other
		}
	}
	return all
}

func TestPair(t *testing.T) {
	for _, c := range []struct{ names, others, want string }{
		{"a,A,B,cc,Dd,dD", "A,b,CC,Cc,dd", "A=A,B=b"},
		{"InvoiceLine,Unit Price,ÉtatCivil", "invoice_line,UNIT_PRICE,état_civil",
			"InvoiceLine=invoice_line,Unit Price=UNIT_PRICE,ÉtatCivil=état_civil"},
		{"_orders,items_,s._log,_,__a_b", "orders,items,s.log,__,__AB", "__a_b=__AB"},
		{"OrderItems,order_items", "order_items", "order_items=order_items"},
		{"OrderItems", "order_items,order items", ""},
		{"OrderItems,order items", "order_items", ""},
		{"a-b,a.b", "ab", ""},
	} {
		got := naming.Pair(strings.Split(c.names, ","), strings.Split(c.others, ","), true)
		if !maps.Equal(got, pairs(c.want)) {
			t.Errorf("%s with %s: got %v, want %s", c.names, c.others, got, c.want)
		}
	}
	if got := naming.Pair([]string{"AB", "CD"}, []string{"a_b", "cd"}, false); !maps.Equal(got, pairs("CD=cd")) {
		t.Errorf("without loose names: got %v", got)
	}
}

func TestSimilar(t *testing.T) {
	for _, c := range []struct{ names, others, want string }{
		{"customer,Category,invoic", "tbl_customer,categories,invoice",
			"customer=tbl_customer,Category=categories,invoic=invoice"},
		{"sales_2023,id,name", "sales_2024,uid,first_name,last_name", ""},
		{"orders_old,orders_new", "orders", ""},
	} {
		got := naming.Similar(strings.Split(c.names, ","), strings.Split(c.others, ","))
		if !maps.Equal(got, pairs(c.want)) {
			t.Errorf("%s with %s: got %v, want %s", c.names, c.others, got, c.want)
		}
	}
}
