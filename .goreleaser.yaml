version: 2
project_name: loopproxy

builds:
  - main: ./cmd/loopproxy
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - "*.md"
      - docs
      - deploy/grafana
      - deploy/kubernetes
      - deploy/launchd
      - deploy/prometheus
      - deploy/systemd
      - deploy/windows
      - {src: bin/completions, dst: completions}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: the loopproxy authors
    description: Reverse proxy that cuts looping DeepSeek streams
    section: net
    license: MIT
    dependencies: [ca-certificates]
    contents:
      - {src: deploy/systemd/loopproxy.service, dst: /lib/systemd/system/loopproxy.service}
      - {src: bin/completions/loopproxy.bash, dst: /usr/share/bash-completion/completions/loopproxy}
      - {src: bin/completions/loopproxy.zsh, dst: /usr/share/zsh/vendor-completions/_loopproxy}
      - {src: bin/completions/loopproxy.fish, dst: /usr/share/fish/vendor_completions.d/loopproxy.fish}
      - {src: LICENSE, dst: /usr/share/doc/loopproxy/copyright}
      # Laid out as in the source, so that the links between these files hold.
      - {src: LICENSE, dst: /usr/share/doc/loopproxy/LICENSE}
      - {src: "*.md", dst: /usr/share/doc/loopproxy/}
      - {src: docs, dst: /usr/share/doc/loopproxy/docs, type: tree}
      - {src: deploy/grafana, dst: /usr/share/doc/loopproxy/deploy/grafana, type: tree}
      - {src: deploy/kubernetes, dst: /usr/share/doc/loopproxy/deploy/kubernetes, type: tree}
      - {src: deploy/launchd, dst: /usr/share/doc/loopproxy/deploy/launchd, type: tree}
      - {src: deploy/prometheus, dst: /usr/share/doc/loopproxy/deploy/prometheus, type: tree}
      - {src: deploy/systemd, dst: /usr/share/doc/loopproxy/deploy/systemd, type: tree}
      - {src: deploy/windows, dst: /usr/share/doc/loopproxy/deploy/windows, type: tree}
    scripts:
      postinstall: deploy/deb/postinst
      preremove: deploy/deb/prerm

checksum:
  name_template: checksums.txt

# `make dist` builds a snapshot, which needs no tag or remote and publishes nothing.
snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true

release:
  disable: true
