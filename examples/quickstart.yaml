# One onion service with a chosen prefix, in a Tor of onionctl's own. It needs no root.
state_dir: state # beside this file; it holds the secret key

tor:
  manager: private
  offline: true # false takes the service online; "onionctl run" then keeps it there

services:
  - name: hello
    prefix: hello
    ports: [80:8080] # port 80 of the address leads to 127.0.0.1:8080
