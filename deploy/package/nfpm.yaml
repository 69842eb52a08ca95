name: reconcile
version: ${VERSION}
arch: ${ARCH}
section: database
maintainer: The reconcile project
description: Proves that two tables agree, shows where they do not, and appends what is missing.
umask: 0o022
contents:
  - {src: dist/stage/reconcile, dst: /usr/bin/reconcile, file_info: {mode: 0o755}}
  - {src: deploy/package/reconcile.yaml, dst: /etc/reconcile/reconcile.yaml, type: config|noreplace}
  - {src: reconcile.example.yaml, dst: /usr/share/reconcile/reconcile.example.yaml}
  - {src: deploy/systemd/reconcile.service, dst: /usr/lib/systemd/system/reconcile.service}
  - {src: deploy/systemd/reconcile.sysusers, dst: /usr/lib/sysusers.d/reconcile.conf}
  - {src: dist/stage/completion.bash, dst: /usr/share/bash-completion/completions/reconcile}
  - {src: dist/stage/completion.fish, dst: /usr/share/fish/vendor_completions.d/reconcile.fish}
  - {src: dist/stage/completion.zsh, dst: /usr/share/zsh/vendor-completions/_reconcile, packager: deb}
  - {src: dist/stage/completion.zsh, dst: /usr/share/zsh/site-functions/_reconcile, packager: rpm}
scripts:
  postinstall: deploy/package/postinstall
  preremove: deploy/package/preremove
