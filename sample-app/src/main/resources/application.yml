pool:
  init-size: 2
  max-active: 10
  # Without trackers the sample starts an embedded FastDFS on ./data.
  # fastdfs:
  #   trackers: tracker1:22122, tracker2:22122

server:
  address: 127.0.0.1
  tomcat:
    # Each has about 100 KB of buffers in the heap.
    max-connections: 1000
    # Reads on past a refused upload, so that its sender sees the 413 and not a reset.
    max-swallow-size: 2000MB

spring:
  application:
    name: connpool-sample
  servlet:
    multipart:
      max-file-size: 1GB
      # The size of a file and the number of parts already bound a request.
      max-request-size: -1
      # A larger upload waits on disk, so a slow sender holds neither heap nor a pooled connection.
      file-size-threshold: 64KB

management:
  endpoints:
    web:
      exposure:
        include: health, metrics, pools, prometheus
  endpoint:
    health:
      show-details: always
