---
# One wave of `create`; for an inventory without waves, all of it.
- name: Create or update each Rancher cluster
  hosts: "{{ __wave or ['!all'] }}"
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars_files: [../vars/waves.yml]
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check, plan and apply
      block:
        - name: Check the variables
          ansible.builtin.import_tasks: ../tasks/variables.yml

        - name: Run the preflight
          ansible.builtin.import_role:
            name: drover.rancher.preflight

        - name: Create or update the cluster
          ansible.builtin.import_role:
            name: drover.rancher.cluster
          vars:
            cluster_state: present
            cluster_stage: plan

        - name: Plan the cluster's own nodes and clone their VMs
          when: cluster_result.own_nodes is defined
          ansible.builtin.include_tasks: ../tasks/plan.yml
      always:
        - name: Pass the outcome on to an AWX workflow
          drover.rancher._step: {name: report}
          register: __reported

# The other plays are for pools of a group or of vms. Each holds the clusters' hosts beside their nodes, so that it can
# see which have failed, and since Ansible ends the playbook when all hosts of a play fail.
- name: Prepare the nodes, make each custom cluster, and register them
  hosts: "{{ (__clusters + __preparing) or ['!all'] }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  vars_files: [../vars/waves.yml, ../vars/own_nodes.yml]
  tasks:
    - name: Prepare and check the node
      when: __is_called | bool
      ansible.builtin.include_tasks: ../tasks/prepare.yml

    - name: Write the cluster, and remove the named nodes that are down
      when: inventory_hostname in __clusters
      ansible.builtin.include_tasks: ../tasks/stage.yml
      vars: {__stage: cluster}

    # No node starts before each role has one, and Ansible works on a few hosts at a time. So the wait comes apart.
    - name: Register the new node
      when: __is_called | bool and not __admitted.ready and not ansible_check_mode
      block:
        - name: Start Rancher's agent
          drover.rancher._step: {name: register}
          register: node_register_result

        - name: Wait for the node to join
          drover.rancher._step: {name: await_joining}

    - name: Go on to the VMs' turns if all nodes have joined
      when: inventory_hostname in __clusters
      drover.rancher._step: {name: check_nodes}
      vars: {__stage: turns}
      register: __checked

- name: Replace or restart VMs, one at a time
  hosts: "{{ __turns or ['!all'] }}"
  gather_facts: false
  become: true
  serial: 1
  vars: {__stage: turns}
  vars_files: [../vars/waves.yml, ../vars/own_nodes.yml]
  tasks:
    # Rescued, because Ansible ends the whole playbook when a batch fails, and other clusters have their turns to come.
    - name: Take this VM's turn, unless another of its cluster has failed
      when: hostvars[__cluster]['__failed_turns'] | length == 0
      block:
        - name: Replace or restart the VM
          ansible.builtin.include_tasks: ../tasks/turn.yml
      rescue:
        - name: Leave the other VMs of this cluster as they are
          delegate_to: "{{ __cluster }}"
          delegate_facts: true
          ansible.builtin.set_fact:
            __failed_turns: ["{{ inventory_hostname }}"]

- name: Finish each custom cluster
  hosts: "{{ (__clusters + __preparing + __turns) or ['!all'] }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  vars_files: [../vars/waves.yml, ../vars/own_nodes.yml]
  tasks:
    - name: Remove the named nodes, wait for the cluster and write its kubeconfig
      when: inventory_hostname in __clusters
      ansible.builtin.include_tasks: ../tasks/stage.yml
      vars: {__stage: finish}

    - name: Close the node's firewall to the hosts that were removed
      when: __is_called | bool and node_peers_absent | difference(__given.plan.own_nodes.departed) | length > 0
      ansible.builtin.include_role:
        name: drover.rancher.node
