# Client scenarios that run-client.mjs leaves out. Every other one must pass.
- reason: They need a way to authenticate other than a bearer token, a client id and secret, or a person's sign-in.
  scenarios:
    - auth/client-credentials-jwt
    - auth/enterprise-managed-authorization
    - auth/dpop
    - auth/dpop-nonce
    - auth/wif-jwt-bearer
- reason: They test the skills extension, which the client does not support.
  scenarios:
    - sep-2640-client-no-prefetch
    - sep-2640-client-verify-digest
    - sep-2640-client-verify-size
    - sep-2640-client-verify-frontmatter
