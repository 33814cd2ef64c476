---
- name: Rotate this wave
  when: inventory_hostname == 'localhost' and not __number or inventory_hostname in (groups | drover.rancher.waves)[__number]
  drover.rancher._step: {name: rotate}
